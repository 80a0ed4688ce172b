"""The back end: turns the IR into LLVM text and machine code, and lays out its memory."""
