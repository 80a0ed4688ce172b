"""The front end: lowers Python source to the IR, and infers types as it goes.

Its layers, from the top, are `entry`, `calls`, `syntax` and `intrinsics`, `modes`, `operations`,
`core`, `library` and `analysis`. Each imports only those below. A lower one reaches a higher one
through the `Builder`, as in `b.evaluate(node)`.
"""
