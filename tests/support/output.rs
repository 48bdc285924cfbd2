//! A server's standard output, as lines that can be waited for with a time limit.

pub(super) use self::system::Output;

/// A socket, as Node.js gives its children. Unlike a pipe it can time out, and the benchmarks pay for no thread.
#[cfg(unix)]
mod system {
    use std::{
        io::{BufRead, BufReader},
        net::Shutdown,
        os::{fd::OwnedFd, unix::net::UnixStream},
        process::Stdio,
    };

    use super::super::PATIENCE;

    pub struct Output(BufReader<UnixStream>);

    impl Output {
        /// Also returns the server's end.
        pub fn new() -> (Self, Stdio) {
            let (ours, theirs) = UnixStream::pair().unwrap();
            ours.set_read_timeout(Some(PATIENCE)).unwrap();
            (Self(BufReader::new(ours)), OwnedFd::from(theirs).into())
        }

        /// It is empty once the output has ended.
        #[track_caller]
        pub fn next_line(&mut self) -> String {
            let mut line = String::new();
            self.0.read_line(&mut line).expect("didi did not answer");
            line
        }

        pub fn has_more(&mut self) -> bool {
            self.0.get_ref().set_nonblocking(true).unwrap();
            let has_more = self.0.fill_buf().is_ok();
            self.0.get_ref().set_nonblocking(false).unwrap();
            has_more
        }

        /// The lines that a server which has ended left unread.
        pub fn rest(&mut self) -> Vec<String> {
            self.0.get_ref().set_nonblocking(true).unwrap();
            (&mut self.0).lines().map_while(Result::ok).collect()
        }

        /// A server that is writing then no longer waits for a reader.
        pub fn stop_reading(&mut self) {
            self.0.get_ref().shutdown(Shutdown::Both).ok();
        }
    }
}

/// A pipe, which a thread reads.
#[cfg(windows)]
mod system {
    use std::{
        io::{self, BufRead, BufReader},
        process::Stdio,
        sync::mpsc::{self, Receiver, RecvTimeoutError},
        thread,
    };

    use super::super::PATIENCE;

    pub struct Output {
        lines: Receiver<String>,
        peeked: Option<String>,
    }

    impl Output {
        pub fn new() -> (Self, Stdio) {
            let (ours, theirs) = io::pipe().unwrap();
            let (sender, lines) = mpsc::channel();
            let read = BufReader::new(ours).lines().map_while(Result::ok);
            thread::spawn(move || read.map(|line| line + "\n").try_for_each(|line| sender.send(line)));
            (Self { lines, peeked: None }, theirs.into())
        }

        #[track_caller]
        pub fn next_line(&mut self) -> String {
            if let Some(line) = self.peeked.take() {
                return line;
            }
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => String::new(),
                Err(RecvTimeoutError::Timeout) => panic!("didi did not answer"),
            }
        }

        pub fn has_more(&mut self) -> bool {
            if self.peeked.is_none() {
                self.peeked = self.lines.try_recv().ok();
            }
            self.peeked.is_some()
        }

        pub fn rest(&mut self) -> Vec<String> {
            std::iter::repeat_with(|| self.next_line()).take_while(|line| !line.is_empty()).collect()
        }

        /// The thread reads whatever comes, so a server never waits for a reader.
        pub fn stop_reading(&mut self) {}
    }
}
