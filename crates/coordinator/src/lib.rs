//! Probity's coordinator: leases, retries, quota and budgets.
