package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// filterSystemCalls closes what Landlock leaves open: every kind of socket but, if tcp
// is set, that one, and the ways to other processes and to the kernel's shared state.
func filterSystemCalls(tcp bool) error {
	arch, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	// It holds for this thread, which is the one that becomes the command.
	code := filter(arch, tcp)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0,
		uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("apply seccomp: %w", errno)
	}
	return nil
}

// filter returns the program, in classic BPF, for a little-endian architecture.
func filter(arch uint32, tcp bool) []unix.SockFilter {
	// The offsets in struct seccomp_data, and the bit that marks a call of the x32 interface.
	const numberAt, archAt, firstArgumentAt, secondArgumentAt, thirdArgumentAt, x32 = 0, 4, 16, 24, 32, 1 << 30
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// when runs the next instruction only if the test holds, and unless only if the value is not k.
	when := func(test uint16, k uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: k, Jf: 1}
	}
	unless := func(k uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: k, Jt: 1}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}

	// Another interface has other numbers, so none of its calls passes.
	code := []unix.SockFilter{
		load(archAt), unless(arch), deny, load(numberAt), when(unix.BPF_JGE, x32), deny,
	}
	if tcp {
		const typeMask = 0xf
		onlyTCP := []unix.SockFilter{
			load(firstArgumentAt), unless(unix.AF_INET), deny,
			load(secondArgumentAt), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: typeMask},
			unless(unix.SOCK_STREAM), deny,
			load(thirdArgumentAt), when(unix.BPF_JGT, unix.IPPROTO_TCP), deny, allow,
		}
		other := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_SOCKET, Jf: uint8(len(onlyTCP))}
		code = append(append(code, other), onlyTCP...)
	}
	for _, call := range []uint32{
		unix.SYS_SOCKET, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_PTRACE,
		unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_MOUNT, unix.SYS_UNSHARE, unix.SYS_SETNS,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SEMGET, unix.SYS_MSGGET, unix.SYS_MQ_OPEN,
	} {
		code = append(code, when(unix.BPF_JEQ, call), deny)
	}
	// A datagram pair can send to any address, so only connected pairs are left.
	return append(code, unless(unix.SYS_SOCKETPAIR), allow, load(secondArgumentAt),
		when(unix.BPF_JSET, unix.SOCK_DGRAM), deny, allow)
}

// dropCapabilities leaves root's thread no more power than its user id gives.
// With no_new_privs set, exec cannot bring any back.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}
