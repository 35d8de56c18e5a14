"""Runs the Slang compiler that comes with `slangpy`, with the arguments of `slangc`. A warning is a failure."""

import ctypes
import sys
from importlib.metadata import files


def main(arguments: list[str]) -> None:
    (library,) = (file for file in files("slangpy") or [] if file.name.startswith("libslang-compiler."))
    slang = ctypes.CDLL(str(library.locate()))
    slang.spCreateSession.restype = slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    request = ctypes.c_void_p(slang.spCreateCompileRequest(ctypes.c_void_p(slang.spCreateSession(None))))
    words = (ctypes.c_char_p * len(arguments))(*(argument.encode() for argument in arguments))
    failed = slang.spProcessCommandLineArguments(request, words, len(words)) < 0 or slang.spCompile(request) < 0
    diagnostics = slang.spGetDiagnosticOutput(request).decode()
    if failed or diagnostics:
        sys.exit(f"Slang, with {' '.join(arguments)}:\n{diagnostics}")
    code = ctypes.c_void_p()
    if slang.spGetTargetCodeBlob(request, 0, ctypes.byref(code)) < 0 or not code:
        sys.exit(f"Slang, with {' '.join(arguments)}, made no code")


if __name__ == "__main__":
    main(sys.argv[1:])
