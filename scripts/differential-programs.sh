# shellcheck shell=bash disable=SC2016,SC2028
# The programs of scripts/differential. Each try_NAME runs in an empty folder, does enough work to be sampled, and must
# end with status 0. Servers listen on loopback or on a socket in that folder.

# shellcheck disable=SC2034 # scripts/differential reads it
helpers=(numbers c_program mpi_program await)
numbers() { seq 1 "${1:-400000}"; }
c_program() {
  echo '#include <stdio.h>
    int main(void) { long s = 0;
      _Pragma("omp parallel for reduction(+:s)") for (long i = 0; i < 200000000; ++i) s += i % 7;
      printf("%ld\n", s); }' >"$1"
}
mpi_program() {
  echo '#include <mpi.h>
    #include <stdio.h>
    int main(int n, char** a) { int r, s = 0; MPI_Init(&n, &a); MPI_Comm_rank(MPI_COMM_WORLD, &r);
      for (int i = 0; i < 200; ++i) MPI_Allreduce(&r, &s, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      if (r == 0) printf("%d\n", s);
      MPI_Finalize(); }' >ranks.c
}
await() { for _ in {1..600}; do "$@" >/dev/null 2>&1 && return; sleep 0.05; done; false; }

# Shells and the tools around them
try_bash() { bash -c 'exec 3>f 4>&3; trap "echo got" USR1; kill -USR1 $$; for ((i = 0; i < 50000; i++)); do :; done; echo $i >&4; ls /proc/$$/fd'; }
try_dash() { dash -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; (exit 3); echo $? $i; exec 5>f; sleep 0.5; echo x >&5'; }
try_zsh() { zsh -fc 'coproc cat; print -p word; read -p w; repeat 100000 ((++i)); print $w $i'; }
try_ksh() { ksh -c 'for ((i = 0; i < 200000; i++)); do ((s += i)); done; x=$(echo $s | cat); print $x'; }
try_tcsh() { tcsh -fc 'set x = `seq 1 3`; echo $x; false || echo $status'; }
try_fish() { fish --no-config -c 'for i in (seq 1 5000); set s (math $i x 2); end; echo $s | string pad -w 9'; }
try_busybox() { busybox sh -c 'busybox seq 1 200000 | busybox sort -r | busybox md5sum'; }
try_make() { printf 'all: a b c\na b c:\n\t@seq 1 100000 >$@\nbad:\n\t@exit 4\n' >Makefile; make -j3; make bad || echo $?; }
try_ninja() { printf 'rule r\n command = seq 1 100000 >$out\nbuild a: r\nbuild b: r\n' >build.ninja; ninja >/dev/null; rm .ninja_log; }
try_cmake() { c_program m.c; echo 'cmake_minimum_required(VERSION 3.20)
  project(p C)
  add_executable(m m.c)' >CMakeLists.txt; cmake -B b >/dev/null; cmake --build b; b/m; rm -r b; }
try_xargs() { numbers 200 | xargs -P 4 -n 10 echo | sort; }
try_find() { find /usr/include -name '*.h' -size +40k -exec wc -l {} + | sort | md5sum; }
try_timeout() { timeout 0.3 sh -c 'while :; do :; done' || echo $?; }
try_flock() { flock f sh -c 'flock -n f true || echo held'; flock -n f echo free; }
try_env() { env -i /bin/sh -c 'echo $HOME.'; nohup nice setsid -w true; }
try_script() { script -qec 'test -t 0 && echo terminal' /dev/null; }
try_expect() { expect -c 'log_user 0; spawn sh -c "trap \"echo caught; exit\" INT; echo ready; read x"; expect ready; send \003; expect caught; puts done'; }
try_tmux() { tmux -S s -f /dev/null new -d 'seq 1 3 >f; tmux -S s wait -S over; sleep 1'; tmux -S s wait over; tmux -S s kill-server; }
try_setpriv() { ((EUID != 0)) || setpriv --reuid 65534 --regid 65534 --clear-groups id; }
try_unshare() { unshare --map-root-user --pid --fork --mount-proc sh -c 'echo $$; id -u' || echo refused; }
try_fakeroot() { fakeroot sh -c 'touch f; chown 7 f; stat -c %u f'; }
try_man() { echo '.TH A 1' >a.1; man -l a.1 | cat; }
try_strace() { strace -o /dev/null -f sh -c 'seq 1 300000 | md5sum'; }
try_gdb() { gdb -q -batch -ex 'python print(sum(range(3000000)))'; }
try_valgrind() { c_program m.c; sed -i s/200000000/2000000/ m.c; cc m.c -o m; valgrind -q --error-exitcode=9 ./m; }

# Text and data
try_sort() { numbers 1000000 | sort --parallel=2 -S 8M -T . -r | md5sum; }
try_grep() { numbers | grep -cP '(\d)\1\1'; numbers | grep -cE '^(1|22)+3'; }
try_sed() { numbers | sed -E 's/(.)(.)/\2\1/g' | md5sum; }
try_gawk() { numbers | gawk '{ s += $1; print | "md5sum" } END { close("md5sum"); print s }'; }
try_diff() { numbers >a; numbers | sed 5~9d >b; diff a b | md5sum; }
try_m4() { echo "define(f,\`ifelse(\$1,0,,\`f(decr(\$1))')')f(200000)done" | m4; }
try_jq() { numbers 200000 | jq -s 'map(. * 2) | add'; }
try_bc() { echo 'scale=900; 4*a(1)' | bc -l | md5sum; }
try_sqlite3() { sqlite3 d.db 'create table t as with recursive n(i) as (select 1 union all select i+1 from n limit 300000) select i from n; select sum(i) from t'; }
try_git() { git init -q r; numbers >r/f; git -C r add f; git -C r write-tree; git -C r gc -q; rm -rf r; }
try_tar() { tar -C /usr/include --sort=name -czf a.tgz linux; tar tf a.tgz | wc -l; }
try_xz() { numbers | xz -T2 --block-size=500k >a.xz; xz -dc a.xz | md5sum; }
try_zstd() { numbers | zstd -q -T2 -15 >a.zst; }
try_bzip2() { numbers | bzip2 | bunzip2 | md5sum; }
try_rsync() { rsync -a /usr/include/linux/netfilter .; }
try_openssl() { numbers | openssl enc -aes-256-cbc -nosalt -pbkdf2 -iter 300000 -k word | openssl sha256; }
try_vim() { numbers 50000 >f; vim.tiny -u NONE -es -c '%s/1/x/g' -c wq f; }
try_gnuplot() { gnuplot -e 'set term dumb; set samples 200000; plot sin(x)'; }
try_imagemagick() { convert -size 900x900 gradient: -swirl 200 -blur 0x4 a.ppm; }

# Compilers, and what they make
try_gcc() { c_program m.c; gcc -O2 -fopenmp -flto m.c -o m; ./m; rm m; }
try_gcc_static() { c_program m.c; gcc -O2 -fopenmp -static m.c -o m 2>/dev/null; ./m; }
try_gcc_sanitizers() { c_program m.c; for kind in address thread leak undefined; do gcc -O2 -fsanitize=$kind m.c -o m; setarch -R ./m; done; }
try_gcc_gprof() { c_program m.c; gcc -O2 -pg m.c -o m; ./m; gprof -bp m | grep -c main; rm gmon.out; }
try_gxx() { echo '#include <future>
  #include <iostream>
  int main() { try { std::async([] { throw 7; }).get(); } catch (int i) { std::cout << i << "\n"; } }' | g++ -O1 -xc++ - -o m; ./m; }
try_clang() { c_program m.c; clang -O2 -fopenmp m.c -o m; ./m; }
try_gfortran() { echo 'real(8) a(400,400); a = 1; print *, sum(matmul(a, a)); end' >m.f90; gfortran -O2 m.f90 -o m; ./m; }
try_go() { echo 'package main
  import "fmt"
  func main() { c := make(chan int); go func() { s := 0; for i := 0; i < 9e8; i++ { s += i % 3 }; c <- s }(); fmt.Println(<-c) }' >m.go
  for mode in exe pie; do CGO_ENABLED=0 go build -buildmode=$mode m.go; ./m; done
  sed -i 's/^ *import "fmt"/import "C"\nimport "fmt"/' m.go; go build m.go; ./m; rm m; }
try_ocaml() { echo 'let rec f n = 1 + f (n + 1) let () = try ignore (f 0) with Stack_overflow -> print_endline "deep"' >m.ml; ocamlopt m.ml -o m; ./m; rm m*; }

# Interpreters and virtual machines
try_python() { python3 -X faulthandler -c 'import asyncio, ctypes, multiprocessing, signal, subprocess
print(sum(multiprocessing.Pool(2).map(abs, range(300000))), subprocess.run("exit 3", shell=True).returncode)
print(asyncio.run(asyncio.sleep(0.1, 1)), hasattr(ctypes.CDLL(None), "MPI_Init"), signal.getsignal(signal.SIGSTKFLT))'; }
try_numpy() { python3 -c 'import numpy; a = numpy.ones((900, 900)); print((a @ a @ a).sum())'; }
try_greenlet() { python3 -c 'from greenlet import greenlet; print(greenlet(lambda: sum(range(9000000))).switch())'; }
try_perl() { perl -e '$SIG{ALRM} = sub { die "late\n" }; eval { alarm 1; 1 while 1 }; print $@; fork or exit 2; wait; print $? >> 8, "\n"'; }
try_ruby() { ruby -e 'def f = f; begin; f; rescue SystemStackError; puts "deep"; end; p Fiber.new { (1..9000000).inject { _1 + _2 } }.resume, Thread.new { `echo x` }.value'; }
try_node() { node -e 'let s = 0; for (let i = 0; i < 3e8; i++) s += i % 3; console.log(s, `${require("child_process").execSync("echo x")}`)
  new (require("worker_threads").Worker)("console.log(1)", {eval: true})'; }
try_java() { echo 'public class M { static int f() { return f() + 1; } public static void main(String[] a) throws Exception {
  try { f(); } catch (StackOverflowError e) { System.out.println("deep"); }
  System.out.println(java.util.stream.LongStream.range(0, 300000000).parallel().sum() + new ProcessBuilder("true").start().waitFor()); } }' >M.java
  javac M.java; java M; }
try_php() { php -r '$f = new Fiber(function () { for ($s = $i = 0; $i < 9000000; $i++) $s += $i; echo "$s\n"; }); $f->start();'; }
try_lua() { lua5.4 -e 'print(coroutine.wrap(function() local s = 0 for i = 1, 3e7 do s = s + i end return s end)())'; }
try_luajit() { luajit -e 'local s = 0 for i = 1, 4e8 do s = s + i % 3 end print(s)'; }
try_tcl() { echo 'for {set i 0} {$i < 500000} {incr i} {}; puts "$i [exec echo x]"' | tclsh; }
try_guile() { guile --no-auto-compile -c '(display (length (iota 3000000)))'; }
try_sbcl() { sbcl --noinform --non-interactive --eval '(print (length (loop for i below 9000000 collect i)))'; }
try_erlang() { erl -noshell -eval 'io:format("~p~n", [lists:sum(lists:seq(1, 3000000))]), halt().'; }
try_r() { Rscript -e 'cat(sum(unlist(parallel::mclapply(1:2, function(i) sum(outer(1:900, 1:900) %% 7), mc.cores = 2))), "\n")'; }

# Servers
try_redis() { redis-server --bind 127.0.0.1 --port 0 --unixsocket s --daemonize yes --pidfile p --logfile /dev/null --save ''; await redis-cli -s s ping
  redis-cli -s s -r 3000 incr n | tail -n 1; redis-cli -s s shutdown; await test ! -e p; }
try_memcached() { memcached -u nobody -s "$PWD/s" & await test -S s; printf 'set a 0 0 1\r\nx\r\nget a\r\nquit\r\n' | socat - UNIX:s; kill $!; wait $!; }
try_nginx() { numbers >f; echo "pid p; daemon off; events {} http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .; server { listen 127.0.0.1:18471; root .; } }" >c
  nginx -p "$PWD" -c c -e stderr & await test -e p; curl -s --noproxy '*' 127.0.0.1:18471/f | md5sum; kill -QUIT $!; wait $!; }
try_http_server() { numbers >f; python3 -m http.server -b 127.0.0.1 18472 &>/dev/null & await wget --no-proxy -qO g 127.0.0.1:18472/f; kill $!; wait $! || echo $?; }
try_postgres() { as=(env); ((EUID != 0)) || as=(runuser -u nobody --); PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
  "${as[@]}" initdb -N -U me d >/dev/null 2>&1; "${as[@]}" pg_ctl -s -D d -l d/log -o "-k $PWD -h ''" start
  psql -h "$PWD" -U me -Atc 'select sum(i) from generate_series(1, 900000) i' postgres; "${as[@]}" pg_ctl -s -D d stop; rm -r d; }
try_ssh_agent() { ssh-agent -a "$PWD/s" ssh-add -l || echo $?; }

# MPI and devices
try_openmpi() { mpi_program; mpicc.openmpi ranks.c -o m; mpirun.openmpi -np 3 ./m; }
try_mpich() { mpi_program; mpicc.mpich ranks.c -o m; mpirun.mpich -np 2 ./m; }
try_mpi4py() { mpirun.openmpi -np 2 python3 -c 'from mpi4py import MPI; s = MPI.COMM_WORLD.allreduce(2); MPI.COMM_WORLD.rank or print(s)'; }
try_lammps() { printf '%s\n' 'lattice fcc 0.84' 'region r block 0 8 0 8 0 8' 'create_box 1 r' 'create_atoms 1 box' 'mass 1 1' \
  'velocity all create 1.4 7 loop geom' 'pair_style lj/cut 2.5' 'pair_coeff 1 1 1 1' 'fix 1 all nve' 'run 200' 'write_dump all atom out' >in
  mpirun.openmpi -np 2 lmp -in in -log none -screen none; }
try_clinfo() { clinfo -l; }
