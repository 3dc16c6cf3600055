#!/usr/bin/env python
from crtstudy.cli import main

if __name__ == "__main__":
    main()
