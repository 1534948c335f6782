"""Which certificates are trusted."""

import os
import ssl

import certifi
import truststore


def trusted_certificates() -> ssl.SSLContext:
    """The system's store, which holds a company's own CA, and the public ones for a system without a store."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(os.environ.get("SSL_CERT_FILE") or certifi.where())
    return context
