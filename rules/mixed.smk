# Rules of the mixed stage.
