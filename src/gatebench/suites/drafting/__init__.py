"""`suite init`: a first suite from benign logs, made with no guard in view."""
