#!/usr/bin/env python
from sharedtask.cli import main

if __name__ == "__main__":
    main()
