; Filters every picture in a folder with GIMP 3, and saves it under its name in another folder.
; The first failure stops the batch, and GIMP then exits with an error.
;
;   gimp-console -i --batch-interpreter=plug-in-script-fu-eval \
;     -b '(load "filter-folder.scm") (gpubox-filter-folder "in" "*.png" "out" "gaussian 2")' --quit

(define (gpubox-base-name path)
  (car (reverse (strbreakup path "/"))))

(define (gpubox-filter-file source target chain)
  (let ((image (car (gimp-file-load RUN-NONINTERACTIVE source))))
    (if (= (car (gimp-image-get-base-type image)) INDEXED)
        (gimp-image-convert-rgb image))
    (plug-in-gpubox-chain #:run-mode RUN-NONINTERACTIVE #:image image
                          #:drawables (car (gimp-image-get-layers image)) #:chain chain)
    (gimp-file-save RUN-NONINTERACTIVE image target)
    (gimp-image-delete image)))

(define (gpubox-filter-folder from pattern to chain)
  (let ((sources (car (file-glob #:pattern (string-append from "/" pattern)))))
    (if (null? sources)
        (error "No file matches" (string-append from "/" pattern)))
    (for-each
     (lambda (source)
       (gpubox-filter-file source (string-append to "/" (gpubox-base-name source)) chain))
     sources)))
