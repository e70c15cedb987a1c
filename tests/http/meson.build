# HTTP.
