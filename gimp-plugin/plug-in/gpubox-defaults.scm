; Script-Fu 2.10 refuses a call that has too few arguments, and a filter may have more than a dozen.
; This lets a script leave out the last arguments of gpubox's procedures, which take their defaults.

(let ()
  (define (evaluate text)
    (let* ((port (open-input-string text))
           (form (read port)))
      (close-input-port port)
      (eval form)))

  ; Each parameter's description ends with its default, as Scheme in square brackets.
  (define (find-default name index)
    (let* ((text (caddr (gimp-procedural-db-proc-arg name index)))
           (end (- (string-length text) 1)))
      (and (char=? (string-ref text end) #\])
           (let search ((start end))
             (if (char=? (string-ref text (- start 1)) #\[)
                 (evaluate (substring text start end))
                 (search (- start 1)))))))

  ; Stops at an argument that has no default, and Script-Fu then refuses the call.
  (define (list-defaults name index)
    (let* ((count (list-ref (gimp-procedural-db-proc-info name) 6))
           (value (and (< index count) (find-default name index))))
      (if value (cons value (list-defaults name (+ index 1))) '())))

  (define (wrap name)
    (let ((call (eval (string->symbol name))))
      (lambda arguments
        (apply call (append arguments (list-defaults name (length arguments)))))))

  (for-each
   (lambda (name)
     (eval `(set! ,(string->symbol name) ,(wrap name))))
   (cadr (gimp-procedural-db-query "^plug-in-gpubox-" ".*" ".*" ".*" ".*" ".*" ".*"))))
