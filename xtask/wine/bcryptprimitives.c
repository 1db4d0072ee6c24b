/* Rust's standard library imports ProcessPrng from bcryptprimitives.dll, which Wine 8.0 lacks, so no
 * Rust program starts there. `cargo xtask windows` builds this file as a stand-in. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T length) {
    /* RtlGenRandom takes a 32-bit length, and a longer request must not be filled only in part. */
    return length <= MAXDWORD && RtlGenRandom(bytes, (ULONG)length);
}
