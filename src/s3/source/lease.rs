//! Asks the kernel whether any process has a file open for writing. Only Linux can tell, and only to the file's owner.

use std::fs::File;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writers {
    None,
    Some,
    Unknown,
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;

    use super::Writers;

    const F_SETSIG: libc::c_int = 10;
    /// NFS, CIFS and SMB2 refuse a lease that their server has not granted, whoever has the file open.
    const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    #[expect(unsafe_code, reason = "no kept crate wraps leases")]
    fn fcntl(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<libc::c_int> {
        // SAFETY: the descriptor is open while `file` is borrowed, and each command used here takes an integer.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
    }

    pub fn take(file: &File) -> Writers {
        let is_local = || rustix::fs::fstatfs(file).is_ok_and(|fs| !NETWORK_FILE_SYSTEMS.contains(&(fs.f_type as u32)));
        // A writer that opens the file sends the holder SIGIO, which would end the process. SIGURG is ignored.
        match fcntl(file, F_SETSIG, libc::SIGURG).and_then(|_| fcntl(file, libc::F_SETLEASE, libc::F_RDLCK)) {
            Ok(_) => Writers::None,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && is_local() => Writers::Some,
            Err(_) => Writers::Unknown,
        }
    }

    pub fn is_on_ext4(file: &File) -> bool {
        rustix::fs::fstatfs(file).is_ok_and(|fs| fs.f_type as u32 == 0xef53)
    }

    pub fn is_held(file: &File) -> bool {
        fcntl(file, libc::F_GETLEASE, 0).is_ok_and(|lease| lease == libc::F_RDLCK)
    }

    pub fn release(file: &File) {
        drop(fcntl(file, libc::F_SETLEASE, libc::F_UNLCK));
    }
}

#[cfg(target_os = "linux")]
pub use linux::{is_held, is_on_ext4, release, take};

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use super::{File, Writers};

    pub fn take(_: &File) -> Writers {
        Writers::Unknown
    }

    pub fn is_held(_: &File) -> bool {
        false
    }

    pub fn is_on_ext4(_: &File) -> bool {
        false
    }

    pub fn release(_: &File) {}
}

#[cfg(not(target_os = "linux"))]
pub use elsewhere::{is_held, is_on_ext4, release, take};

/// Takes a read lease and drops it at once, so that no writer is kept waiting.
pub fn writers(file: &File) -> Writers {
    let writers = take(file);
    if writers == Writers::None {
        release(file);
    }
    writers
}

/// Whether every later change to the file will move its ctime. That is known only of ext4, and only while nobody has
/// it open for writing: a page that is dirty already takes further writes through a memory map unseen.
pub fn vouches_for(file: &File) -> bool {
    is_on_ext4(file) && writers(file) == Writers::None
}
