// The launcher includes this in both compiles of an instrumented file. Clang
// then registers the variable like any other, under every offload driver; the
// plugin points it at the manifest on the device, and hands it to the runtime
// on the host.

#pragma clang system_header

// Microsoft's ABI would mangle a variable's name too.
extern "C" {
__attribute__((device, used)) const void *__WARPHEAT_MODULE;
}
