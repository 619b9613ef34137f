//! Whether the living workers can serve a plan's endpoints.

use probity_domain::Endpoint;
use probity_store::Transaction;

use crate::CoordinatorError;

/// The endpoints of the living workers.
pub(crate) struct Offered(Vec<Endpoint>);

impl Offered {
    pub async fn read(transaction: &mut Transaction, driver: Option<&str>) -> probity_store::Result<Self> {
        let (workers, now) = (transaction.workers(driver).await?, transaction.now());
        Ok(Self(
            workers
                .into_iter()
                .filter(|worker| worker.is_alive(now))
                .flat_map(|worker| worker.profile.endpoints)
                .collect(),
        ))
    }

    pub fn obstacle(&self, planned: &Endpoint) -> Option<CoordinatorError> {
        let namesakes = self.0.iter().filter(|own| own.name == planned.name);
        let (mut differences, endpoint) =
            (namesakes.map(|own| own.difference_from(planned)), planned.name.clone());
        match differences.next() {
            None => Some(CoordinatorError::NoWorker(endpoint)),
            Some(Some(key)) if differences.all(|other| other.is_some()) => {
                Some(CoordinatorError::EndpointDiffers { endpoint, key })
            }
            Some(_) => None,
        }
    }
}
