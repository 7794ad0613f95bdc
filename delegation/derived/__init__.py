"""The history with today's settings applied: the tables that every question reads.

They are kept in the cache. An update works out again only what lies after the earliest change.
"""
