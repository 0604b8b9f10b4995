"""An HTTP service that speaks the protocol of OpenDota's parser.

The `app` saves each replay in a temporary file, from the request or by a `download`. A `worker`
process from the `pool` writes the answer to a second file, which the app then sends.
"""
