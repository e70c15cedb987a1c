subdir('peers')
subdir('ringlet')
