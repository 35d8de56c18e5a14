// A command line for dxcompiler.dll, which comes without one: dxc.exe FILE ARGUMENTS. A warning is a failure.

#include <stdio.h>
#include <windows.h>

// Calls a method of a COM object by its place in the table, which dxcapi.h gives.
#define CALL(result, object, place, ...) ((result(WINAPI *)())(*(void ***)(object))[place])(object, ##__VA_ARGS__)
enum { COMPILE = 3, GET_STATUS = 3, GET_ERROR_BUFFER = 5, GET_BUFFER_POINTER = 3, GET_BUFFER_SIZE = 4 };

static const GUID COMPILER_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

int wmain(int count, wchar_t **arguments) {
    static char text[1 << 20];
    FILE *file = count > 1 ? _wfopen(arguments[1], L"rb") : NULL;
    FARPROC create = GetProcAddress(LoadLibraryW(L"dxcompiler.dll"), "DxcCreateInstance");
    if (!file || !create) {
        fputs("the file or dxcompiler.dll is missing\n", stderr);
        return 2;
    }
    struct { const void *start; SIZE_T size; UINT encoding; } source = {text, fread(text, 1, sizeof text, file), CP_UTF8};
    void *compiler = NULL, *result = NULL, *messages = NULL;
    HRESULT status = E_FAIL;
    if (FAILED((HRESULT)create(&COMPILER_CLASS, &COMPILER_3, &compiler))
        || FAILED(CALL(HRESULT, compiler, COMPILE, &source, arguments + 2, count - 2, NULL, &RESULT, &result))) {
        fputs("DXC did not start\n", stderr);
        return 2;
    }
    CALL(HRESULT, result, GET_STATUS, &status);
    CALL(HRESULT, result, GET_ERROR_BUFFER, &messages);
    const char *said = messages && CALL(SIZE_T, messages, GET_BUFFER_SIZE) ? CALL(char *, messages, GET_BUFFER_POINTER) : "";
    fputs(said, stderr);
    return FAILED(status) || *said;
}
