from django.apps import AppConfig


class SharedTaskConfig(AppConfig):
    name = "sharedtask"
    verbose_name = "Site"
