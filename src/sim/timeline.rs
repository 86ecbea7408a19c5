//! A value over time, so that a change can be scheduled and a read can be stale.

use tokio::time::Instant;

#[derive(Clone, Debug)]
pub struct Timeline<T> {
    first: Option<T>,
    changes: Vec<(Instant, Option<T>)>,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self { first: None, changes: Vec::new() }
    }
}

impl<T: Clone> Timeline<T> {
    /// Something that has always been there.
    pub fn of(value: T) -> Self {
        Self { first: Some(value), changes: Vec::new() }
    }

    pub fn at(&self, moment: Instant) -> Option<&T> {
        self.changes.iter().rev().find(|(from, _)| *from <= moment).map_or(&self.first, |(_, value)| value).as_ref()
    }

    pub fn now(&self) -> Option<&T> {
        self.at(Instant::now())
    }

    /// Every value that has held at some time since `moment`.
    pub fn since(&self, moment: Instant) -> impl Iterator<Item = &T> {
        let later = self.changes.iter().filter(move |(from, _)| (moment..=Instant::now()).contains(from));
        self.at(moment).into_iter().chain(later.filter_map(|(_, value)| value.as_ref()))
    }

    /// Replaces whatever was scheduled for later.
    pub fn set(&mut self, from: Instant, value: Option<T>) {
        self.changes.retain(|(at, _)| *at <= from);
        self.changes.push((from, value));
    }

    pub fn first(&self) -> &T {
        self.first.as_ref().unwrap()
    }

    /// Changes the value from now on, in all that is scheduled too.
    pub fn amend(&mut self, change: impl Fn(&mut T)) {
        let (now, current) = (Instant::now(), self.now().cloned());
        let position = self.changes.partition_point(|(from, _)| *from <= now);
        self.changes.insert(position, (now, current));
        self.changes[position..].iter_mut().filter_map(|(_, value)| value.as_mut()).for_each(change);
    }

    /// Changes how it has always been.
    pub fn amend_always(&mut self, change: impl FnOnce(&mut T)) {
        change(self.first.as_mut().unwrap());
    }

    pub fn change(&mut self, from: Instant, change: impl FnOnce(&mut T)) {
        if let Some(mut value) = self.at(from).cloned() {
            change(&mut value);
            self.set(from, Some(value));
        }
    }
}
