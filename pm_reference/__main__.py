"""`python -m pm_reference`."""

from .tools.cli import main

raise SystemExit(main())
