from django.apps import AppConfig


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        from competition.locking import task_changed
        from leaderboard import analysis, tools  # noqa: F401  # importing tools registers them

        task_changed.connect(analysis.queue)
