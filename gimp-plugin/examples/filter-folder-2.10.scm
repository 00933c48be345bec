; Filters every picture in a folder with GIMP 2.10, and saves it under its name in another folder.
; The first failure stops the batch. GIMP 2.10 exits with 0 even then, so look for the last line,
; "gpubox: done".
;
;   gimp-console -i -b '(begin (load "filter-folder-2.10.scm")
;     (gpubox-filter-folder "in" "*.png" "out" "gaussian 2"))' -b '(gimp-quit 0)'

(define (gpubox-base-name path)
  (car (reverse (strbreakup path "/"))))

(define (gpubox-filter-file source target chain)
  (let ((image (car (gimp-file-load RUN-NONINTERACTIVE source source))))
    (if (= (car (gimp-image-base-type image)) INDEXED)
        (gimp-image-convert-rgb image))
    (let ((layers (vector->list (cadr (gimp-image-get-layers image)))))
      (for-each (lambda (layer) (plug-in-gpubox-chain RUN-NONINTERACTIVE image layer chain)) layers)
      (gimp-file-save RUN-NONINTERACTIVE image (car layers) target target))
    (gimp-image-delete image)))

(define (gpubox-filter-folder from pattern to chain)
  (let ((sources (cadr (file-glob (string-append from "/" pattern) 1))))
    (if (null? sources)
        (error "No file matches" (string-append from "/" pattern)))
    (for-each
     (lambda (source)
       (gpubox-filter-file source (string-append to "/" (gpubox-base-name source)) chain))
     sources)
    (gimp-message "gpubox: done")))
