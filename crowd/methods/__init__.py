"""Selection, voting and worker models. Live campaigns and replays both run these. No Django here."""
