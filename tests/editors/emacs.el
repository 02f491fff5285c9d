;;; emacs --batch -l INIT -l emacs.el FILE: prints, as JSON, what Eglot gets.  -*- lexical-binding: t -*-
(require 'eglot)
(require 'json)

(defun wait-for (what look)
  (let ((deadline (+ (float-time) 60)) found)
    (while (not (setq found (funcall look)))
      (when (> (float-time) deadline)
        (error "Waited for %s" what))
      (accept-process-output nil 0.1))
    found))

(defun hover-text ()
  (let (text)
    (eglot-hover-eldoc-function (lambda (shown &rest _) (setq text (or shown ""))))
    (wait-for "an answer" (lambda () text))
    (and (not (string-empty-p text)) (substring-no-properties text))))

(defun diagnostics ()
  (flymake-start nil t)
  (mapcar #'flymake-diagnostic-text (flymake-diagnostics)))

(defun hints-here ()
  (eglot--update-hints-1 (point-min) (point-max))
  (accept-process-output nil 0.5)
  (mapcar (lambda (overlay)
            (string-trim (or (overlay-get overlay 'before-string) (overlay-get overlay 'after-string))))
          (seq-filter (lambda (overlay) (overlay-get overlay 'eglot--inlay-hint))
                      (overlays-in (line-beginning-position) (line-end-position)))))

;; Emacs 28 has no mode for C#.
(unless (fboundp 'csharp-mode)
  (define-derived-mode csharp-mode prog-mode "C#"))

(find-file (pop command-line-args-left))
(csharp-mode)
(call-interactively #'eglot)
(wait-for "the server" #'eglot-current-server)
(search-forward "On(price")
(goto-char (match-beginning 0))
(princ (json-encode
        `((hover . ,(wait-for "the hover" #'hover-text))
          (diagnostics . ,(vconcat (wait-for "diagnostics" #'diagnostics)))
          (hints . ,(and (fboundp 'eglot-inlay-hints-mode)
                         (vconcat (wait-for "hints" #'hints-here)))))))
