"""An S3 server on loopback, and ways to count its requests and make them fail."""
