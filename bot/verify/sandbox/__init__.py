"""The sandbox: no network, no writing outside the checkout and a temporary folder, and no home folder."""
