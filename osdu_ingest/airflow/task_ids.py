"""The ids of the tasks that run no stage. Those of the others are in `Stage`."""

START = "update_status_running_task"
PLAN = "plan_landing_task"
PLAN_UPLOADS = "plan_uploads_task"
UPLOAD = "upload_files_task"
FINISH = "update_status_finished_task"
REHEARSE = "rehearse_task"
UNDO = "undo_run_task"
