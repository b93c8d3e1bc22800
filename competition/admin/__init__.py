from competition.admin import data, finishing, roster, teams
from competition.admin.tasks import TaskAdmin

__all__ = ["TaskAdmin", "data", "finishing", "roster", "teams"]
