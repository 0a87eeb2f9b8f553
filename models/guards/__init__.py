"""Guards: extra outputs of a network, which learn to recognise what is no tumour of a known type."""
