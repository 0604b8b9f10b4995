"""What a pickle needs to import."""

import pickle
import pickletools


def modules_named_by(value):
    """The modules of this project that a pickle of the value names."""
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(value)) if type(text) is str}
    return {text for text in texts if text.startswith(("runtime.", "grammar."))}
