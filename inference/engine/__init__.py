"""All that needs torch. Import it late, after `require_cnn_extra`: web workers must not load it."""
