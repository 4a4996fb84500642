"""A stand-in for a build that some options break. It takes the path of a configuration.

From the repository's root, this finds them:

    mbformal diagnose --options examples/diagnose/options.dimacs \\
        --failing examples/diagnose/failing.json -- python3 examples/diagnose/build.py {}
"""

import json
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    options = json.load(file)

if options["static"] and options["openssl"] and not options["zlib"]:
    sys.exit("ld: libcrypto.a: undefined reference to `inflate'")
