"""Where paid workers come from. A marketplace is a module with `verify` and `exit_url`, and one line here."""

from crowd.marketplaces import link, prolific

MARKETPLACES = {"prolific": prolific, "link": link}
