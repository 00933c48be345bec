; Filters every picture in a folder with GIMP 3, and saves it under its name in another folder.
; A file that fails is named, the others go on, and GIMP then exits with an error.
;
;   gimp-console -i --batch-interpreter=plug-in-script-fu-eval \
;     -b '(load "filter-folder.scm") (gpubox-filter-folder "in" "*.png" "out" "gaussian 2")' --quit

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
(define (gpubox-save image target)
  (if (and (member "jpeg-settings" (car (gimp-image-get-parasite-list image)))
           (member (car (reverse (strbreakup target "."))) '("jpg" "jpeg" "JPG" "JPEG")))
      (let ((settings (caddr (car (gimp-image-get-parasite image "jpeg-settings")))))
        (file-jpeg-export #:run-mode RUN-NONINTERACTIVE #:image image #:file target #:options -1
                          #:quality (/ (char->integer (string-ref settings 1)) 100)))
      (gimp-file-save RUN-NONINTERACTIVE image target -1)))

(define (gpubox-filter-image image target chain)
  (if (= (car (gimp-image-get-base-type image)) INDEXED)
      (gimp-image-convert-rgb image))
  (plug-in-gpubox-chain #:run-mode RUN-NONINTERACTIVE #:image image
                        #:drawables (car (gimp-image-get-layers image)) #:chain chain)
  (gpubox-save image target)
  #t)

(define (gpubox-filter-file source target chain)
  (let* ((image (gpubox-try (lambda () (car (gimp-file-load RUN-NONINTERACTIVE source)))))
         (done (and image (gpubox-try (lambda () (gpubox-filter-image image target chain))))))
    (if image (gimp-image-delete image))
    (if (not done) (gimp-message (string-append "gpubox: failed: " source)))
    done))

(define (gpubox-filter-folder from pattern to chain)
  (let ((sources (car (file-glob #:pattern (string-append from "/" pattern))))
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
        (error "Files that failed:" failures))))
