"""The Python beside leakscope. Run each tool from the top folder: `python -m tools.NAME`."""
