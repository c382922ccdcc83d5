"""Taking the credentials and query strings out of the URLs in a message."""

import re

SCHEME = r"(?:://|\b(?:https?|s3):/(?!/))"  # a URL that was taken for a path has lost a slash
END = r"[:,.;)'\"]*(?:\s|$)"  # of a word, before the message's own punctuation
# A password may hold any character, so the credentials are the least that leaves a host and a port.
CREDENTIALS = re.compile(rf"({SCHEME})(?:\S*?@)??((?:\[[\w:.]+\]|[^\s/?@:]*)(?::\d+)?)(?=[/?]|{END})")
# Unquoted spaces may come before a ?key=, and before any later &key=.
QUERY = re.compile(rf"({SCHEME}(?:[^?\s]*|[^?\n]*(?=\?[\w.-]+=)))\?(?:(?:(?!://).)*&[\w.-]+=)?\S*?(?={END})")


def redacted(text: str) -> str:
    return QUERY.sub(r"\1", CREDENTIALS.sub(r"\1\2", text))
