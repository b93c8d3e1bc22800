from django.apps import AppConfig


class LeaderboardConfig(AppConfig):
    name = "leaderboard"

    def ready(self) -> None:
        from competition.locking import task_changed
        from leaderboard import analysis

        task_changed.connect(analysis.queue)
