//! Stores the work of requests. Those that arrive while one transaction commits share the next.

use std::{collections::BTreeMap, mem, sync::Arc};

use futures_util::future::try_join_all;
use probity_domain::{Arrival, ArrivalResult, Feed, timestamp};
use probity_recorder::LoggedCall;
use probity_store::Store;
use tokio::sync::{mpsc, oneshot};

use crate::{
    IngestError, Receipt, Result,
    counted::Counted,
    work::{Arrivals, GradedCall, Sender, Work, cause_of},
};

/// A transaction takes no further request once it has so many calls, so that probes never wait long for the lock.
const CALLS_PER_COMMIT: usize = 2_000;
const QUEUE: usize = 64;

type Request = (Work, oneshot::Sender<Result<Receipt>>);

pub(crate) struct Writer(mpsc::Sender<Request>);

impl Writer {
    /// The task ends when this is dropped.
    pub fn start(store: Store) -> Self {
        let (sender, receiver) = mpsc::channel(QUEUE);
        tokio::spawn(keep_writing(store, receiver));
        Self(sender)
    }

    pub async fn store(&self, work: Work) -> Result<Receipt> {
        let stopped = || IngestError::Unavailable("the server is stopping".to_owned());
        let (reply, receipt) = oneshot::channel();
        self.0.send((work, reply)).await.map_err(|_| stopped())?;
        receipt.await.map_err(|_| stopped())?
    }
}

async fn keep_writing(store: Store, mut requests: mpsc::Receiver<Request>) {
    let mut counted = Counted::default();
    while let Some((work, reply)) = requests.recv().await {
        let (mut works, mut replies) = (vec![work], vec![reply]);
        while works.iter().map(|work| work.calls.len()).sum::<usize>() < CALLS_PER_COMMIT
            && let Ok((work, reply)) = requests.try_recv()
        {
            works.push(work);
            replies.push(reply);
        }
        let stored = commit(&store, &mut counted, &mut works).await;
        if let Err(error) = &stored {
            tracing::warn!(%error, "traffic could not be stored; its senders will try again");
            counted = Counted::default();
        }
        for (work, reply) in works.into_iter().zip(replies) {
            let unavailable = |error: &probity_store::StoreError| IngestError::Unavailable(error.to_string());
            // A sender that has stopped waiting sends it again.
            let _ = reply.send(stored.as_ref().map(|()| work.receipt).map_err(unavailable));
        }
    }
}

async fn commit(store: &Store, counted: &mut Counted, works: &mut [Work]) -> probity_store::Result<()> {
    let transaction = store.write().await?;
    let marks = Vec::from_iter(works.iter().flat_map(|work| &work.calls).map(|call| &call.marks));
    counted.load(&transaction, marks.into_iter()).await?;
    let (mut feeds, mut arrivals) = (Feeds::default(), Arrivals::default());
    for work in works {
        for call in mem::take(&mut work.calls) {
            count(call, work, counted, &mut feeds);
        }
        for ((sender, campaign, result), (count, why)) in mem::take(&mut work.arrivals.0) {
            arrivals.add(&sender, &campaign, result, count, why);
        }
        transaction.add_waiting_parts(mem::take(&mut work.new_parts));
        transaction.remove_waiting_parts(&work.joined_parts);
    }
    counted.save(&transaction);
    let last_at = timestamp(transaction.now());
    transaction.add_arrivals(arrivals.0.into_iter().map(|((sender, campaign, result), (count, why))| {
        let Sender { service, span, model } = sender;
        Arrival { service, span, model, campaign, result, why, count, last_at }
    }));
    let writes = feeds.0.values_mut().map(|(feed, calls)| transaction.record_days(feed, mem::take(calls)));
    try_join_all(Vec::from_iter(writes)).await?;
    transaction.commit().await
}

fn count(
    GradedCall { marks, sender, campaigns }: GradedCall,
    work: &mut Work,
    counted: &mut Counted,
    feeds: &mut Feeds,
) {
    let mut is_new = false;
    for graded in campaigns {
        let Some((feed, call)) = graded.first() else { continue };
        let campaign = &feed.plan.name;
        if !counted.add(campaign, &marks, work.memory) {
            work.arrivals.add(&sender, campaign, ArrivalResult::Repeat, 1, None);
            continue;
        }
        is_new = true;
        let why = call.result.fault().map(cause_of);
        why.iter().for_each(|why| work.receipt.warn(why));
        let result = if why.is_some() { ArrivalResult::Unmeasured } else { ArrivalResult::Graded };
        work.arrivals.add(&sender, campaign, result, 1, why);
        graded.into_iter().for_each(|(feed, call)| feeds.add(feed, call));
    }
    *(if is_new { &mut work.receipt.counted } else { &mut work.receipt.repeats }) += 1;
}

/// By [`Feed::key`].
#[derive(Default)]
struct Feeds(BTreeMap<i64, (Arc<Feed>, Vec<LoggedCall>)>);

impl Feeds {
    fn add(&mut self, feed: Arc<Feed>, call: LoggedCall) {
        let (held, calls) = self.0.entry(feed.key()).or_insert_with(|| (feed.clone(), Vec::new()));
        // Requests from before and after an `apply` may share a commit.
        if feed.keep < held.keep {
            *held = feed;
        }
        calls.push(call);
    }
}
