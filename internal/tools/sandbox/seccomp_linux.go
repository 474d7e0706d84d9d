package sandbox

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArch is this processor's name in a seccomp filter, or 0 if the filter was not written for it.
func auditArch() uint32 {
	return map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
}

// restrictSockets refuses every socket that could reach the host's network. Even in a namespace, some families do, such as vsock.
func (p Policy) restrictSockets() error {
	const (
		number, arch, firstArgument = 0, 4, 16 // offsets in seccomp_data
		x32Calls                    = 0x40000000
	)
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	refuse := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)}
	filter := []unix.SockFilter{
		load(arch),
		skip(unix.BPF_JEQ, auditArch(), 1, 0), refuse, // other instruction sets number their calls differently
		load(number),
		skip(unix.BPF_JGE, x32Calls, 0, 1), refuse,
		skip(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, 0, 1), refuse, // a ring opens sockets unseen
		skip(unix.BPF_JEQ, unix.SYS_SOCKET, 1, 0), allow,
		load(firstArgument),
	}
	families := []uint32{unix.AF_UNIX, unix.AF_NETLINK}
	if p.InNamespace {
		families = append(families, unix.AF_INET, unix.AF_INET6)
	}
	for _, family := range families {
		filter = append(filter, skip(unix.BPF_JEQ, family, 0, 1), allow)
	}
	filter = append(filter, refuse)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
