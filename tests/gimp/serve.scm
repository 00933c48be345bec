; Evaluates what the tests write to the pipe "requests", and answers each with a line on the pipe
; "replies", so that one start of GIMP serves many tests.

(define (attempt form)
  (call/cc
   (lambda (return)
     (set! *error-hook* (lambda causes (return (list 'error causes))))
     (list 'ok (eval form (interaction-environment))))))

(define (serve)
  (let* ((requests (open-input-file "requests"))
         (form (read requests)))
    (close-input-port requests)
    (if (not (eof-object? form))
        (let* ((reply (attempt form))
               (replies (open-output-file "replies")))
          (write reply replies)
          (newline replies)
          (close-output-port replies)
          (serve)))))
