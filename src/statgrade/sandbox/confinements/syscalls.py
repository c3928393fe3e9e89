"""The system calls that a child may make. All others fail, which is what binds even root."""

import errno
import os
from contextlib import suppress

from seccompy import Action, ArgCmp, CmpOp, Filter, supported, syscall_nr

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 ftruncate fsync fdatasync fadvise64 sendfile
    mmap munmap mremap mprotect madvise msync brk mbind get_mempolicy membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall alarm setitimer getitimer pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    socketpair recvfrom getsockname getsockopt
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp getrlimit
    uname sysinfo getrandom wait4
"""
# Landlock does not guard these, and copying a file needs them. They succeed and do nothing.
_IGNORED = "chmod fchmod fchmodat utimensat"
_REFUSED = "fork vfork execve execveat kill tkill tgkill socket symlink symlinkat link linkat"
_CLONE_THREAD = 0x10000
# dup, flags and F_GETLK; not F_SETOWN, which can signal another process.
_FCNTL = (0, 1, 2, 3, 4, 5, 1030)
# F_SETLK and F_SETLKW, for SQLite, succeed and do nothing. A process never waits for its own
# locks, and a real one on a library's file could be seen by another child.
_FCNTL_IGNORED = (6, 7)
_IOCTL = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX


def _existing(names: str) -> list[str]:
    """Return the named system calls that Linux has on this processor."""
    existing = []
    for name in names.split():
        with suppress(ValueError, KeyError):
            syscall_nr(name)
            existing.append(name)
    return existing


def build_filter() -> Filter:
    """Compile the seccomp filter that a child loads as the last step of its confinement."""
    # ENOSYS makes the C library fall back from new calls, such as clone3, to those below.
    rules = Filter(default=Action.ERRNO | errno.ENOSYS)
    for name in _existing(_ALLOWED):
        rules.allow(name)
    for name in _existing(_IGNORED):
        rules.errno(name, 0)
    for name in _existing(_REFUSED):
        rules.errno(name, errno.EPERM)
    for name in _existing("listxattr llistxattr flistxattr"):
        rules.errno(name, errno.ENOTSUP)  # `shutil.copy2` then copies the file without them
    for name in _existing("open openat"):
        # Older Landlock lets a file that is opened only for reading be emptied.
        emptying = ArgCmp(
            2 if name == "openat" else 1, CmpOp.MASKED_EQ, os.O_TRUNC, mask=os.O_TRUNC | 3
        )
        rules.errno(name, errno.EACCES, args=[emptying])
        rules.allow(name)
    rules.allow("clone", args=[ArgCmp(0, CmpOp.MASKED_EQ, _CLONE_THREAD, mask=_CLONE_THREAD)])
    rules.errno("clone", errno.EPERM)
    rules.allow("sendto", args={4: 0})  # on a pair of its own, with no address
    rules.allow("prlimit64", args={0: 0, 2: 0})  # to read its limits, not to set them
    for name, commands in (("fcntl", _FCNTL), ("ioctl", _IOCTL)):
        for command in commands:
            rules.allow(name, args={1: command})
    for command in _FCNTL_IGNORED:
        rules.errno("fcntl", 0, args={1: command})
    rules.errno("ioctl", errno.ENOTTY)
    # Both are slow the first time, and that should be here and not in each child.
    if not (rules.program and supported()):
        raise OSError("this kernel has no seccomp")
    return rules
