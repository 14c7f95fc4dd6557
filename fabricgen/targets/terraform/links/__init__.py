"""The cloud ends of links, as far as all clouds are alike. The rest is in each cloud's `links.py`."""
