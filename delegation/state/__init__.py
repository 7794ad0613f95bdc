"""The small files. The hook imports these, so heavy imports stay inside functions."""
