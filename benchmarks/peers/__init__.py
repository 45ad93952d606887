"""The same work on other engines, each written as its own docs advise."""
