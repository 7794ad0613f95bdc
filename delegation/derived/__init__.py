"""The history with today's policy applied, which every question reads.

It is kept in the cache. An update works out again only what lies after the earliest change.
Its tables and views are never temporary, so that a second thread can ask them too.
"""
