; Filters every picture in a folder with GIMP 2.10, and saves it under its name in another folder.
; A file that fails is named, and the others go on. GIMP 2.10 always exits with 0, so look for the
; last line, "gpubox: done", which comes only if none failed.
;
;   gimp-console -i -b '(begin (load "filter-folder-2.10.scm")
;     (gpubox-filter-folder "in" "*.png" "out" "gaussian 2"))' -b '(gimp-quit 0)'

(define (gpubox-base-name path)
  (car (reverse (strbreakup path "/"))))

(define (gpubox-insert path sorted)
  (if (or (null? sorted) (string<? path (car sorted)))
      (cons path sorted)
      (cons (car sorted) (gpubox-insert path (cdr sorted)))))

; Gives #f if the call fails.
(define (gpubox-try call)
  (call/cc (lambda (return)
             (let ((hook *error-hook*))
               (set! *error-hook* (lambda message
                                    (set! *error-hook* hook)
                                    (gimp-message (car message))
                                    (return #f)))
               (let ((result (call)))
                 (set! *error-hook* hook)
                 result)))))

; GIMP notes a JPEG file's quality in the second byte of this parasite.
(define (gpubox-save image layer target)
  (if (and (member "jpeg-settings" (cadr (gimp-image-get-parasite-list image)))
           (member (car (reverse (strbreakup target "."))) '("jpg" "jpeg" "JPG" "JPEG")))
      (let ((settings (caddr (car (gimp-image-get-parasite image "jpeg-settings")))))
        (file-jpeg-save RUN-NONINTERACTIVE image layer target target
                        (/ (char->integer (string-ref settings 1)) 100) 0 1 1 "" 2 1 0 0))
      (gimp-file-save RUN-NONINTERACTIVE image layer target target)))

(define (gpubox-filter-image image target chain)
  (if (= (car (gimp-image-base-type image)) INDEXED)
      (gimp-image-convert-rgb image))
  (let ((layers (vector->list (cadr (gimp-image-get-layers image)))))
    (for-each (lambda (layer) (plug-in-gpubox-chain RUN-NONINTERACTIVE image layer chain)) layers)
    (gpubox-save image (car layers) target))
  #t)

(define (gpubox-filter-file source target chain)
  (let* ((image (gpubox-try (lambda () (car (gimp-file-load RUN-NONINTERACTIVE source source)))))
         (done (and image (gpubox-try (lambda () (gpubox-filter-image image target chain))))))
    (if image (gimp-image-delete image))
    (if (not done) (gimp-message (string-append "gpubox: failed: " source)))
    done))

(define (gpubox-filter-folder from pattern to chain)
  (let ((sources (cadr (file-glob (string-append from "/" pattern) 1)))
        (failures 0))
    (if (null? sources)
        (error "No file matches" (string-append from "/" pattern)))
    (dir-make to)
    (for-each
     (lambda (source)
       (if (not (gpubox-filter-file source (string-append to "/" (gpubox-base-name source)) chain))
           (set! failures (+ failures 1))))
     (foldr (lambda (sorted path) (gpubox-insert path sorted)) '() sources))
    (if (> failures 0)
        (error "Files that failed:" failures))
    (gimp-message "gpubox: done")))
