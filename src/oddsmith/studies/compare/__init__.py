"""Two versions of a model, on the same random numbers.

They are loaded and played one after the other, since both may import a helper of the same name.
Each keeps its sums for the same batches of trials. A batch's two sums differ by the sum of its
trials' own differences, so luck that the versions share drops out, and no trial need be kept.
"""
