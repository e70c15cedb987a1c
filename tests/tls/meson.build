# TLS.
