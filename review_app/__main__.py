"""What `synth review` runs."""

import sys

from review_app.server import serve
from synth.review.serving import Launch

if len(sys.argv) != 2:
    sys.exit("Start the review app with `synth review`.")
serve(Launch.from_json(sys.argv[1]))
